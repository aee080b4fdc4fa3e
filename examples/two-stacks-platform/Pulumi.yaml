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
  # Other stacks use this kubeconfig, and may not have the eksauth plugin installed.
  # So its authenticator is a program on PATH: awsCli (the default) or eksauth.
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
