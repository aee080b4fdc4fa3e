name: eksauth-app
description: Deploys a workload to the cluster that two-stacks-platform names, with a role of its own
runtime: nodejs
