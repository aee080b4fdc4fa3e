name: eksauth-helm
description: A Helm release on an EKS cluster, with no AWS CLI installed
runtime: nodejs
