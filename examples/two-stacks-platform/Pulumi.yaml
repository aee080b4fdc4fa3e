name: eksauth-platform
description: Publishes a cluster's kubeconfig and identifier for other stacks
runtime: yaml

config:
  clusterName:
    type: string
  endpoint:
    type: string
  certificateAuthorityData:
    type: string
  region:
    type: string
  roleArn:
    type: string

resources:
  # A kubeconfig that travels keeps to a program on PATH: awsCli, as here, or eksauth.
  kc:
    type: eksauth:Kubeconfig
    properties:
      clusterName: ${clusterName}
      endpoint: ${endpoint}
      certificateAuthorityData: ${certificateAuthorityData}
      region: ${region}
      roleArn: ${roleArn}

outputs:
  kubeconfig: ${kc.kubeconfig}
  clusterIdentifier: ${kc.clusterIdentifier}
