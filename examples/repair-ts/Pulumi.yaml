name: eksauth-repair-ts
description: Repairs a kubeconfig taken from another stack, and deploys with it
runtime: nodejs
