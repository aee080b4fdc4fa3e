name: eksauth-repair-transform-ts
description: Repairs the Kubernetes providers that a component makes inside itself
runtime: nodejs
