name: eksauth-typescript
description: A workload on an EKS cluster, through an eksauth kubeconfig
runtime: nodejs
