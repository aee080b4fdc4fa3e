name: eksauth-go
description: A workload on an EKS cluster, through an eksauth kubeconfig
runtime: go
