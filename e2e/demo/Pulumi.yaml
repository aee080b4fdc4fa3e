name: demo
description: A Kubeconfig with no option set, for demo.sh to change
runtime: yaml

config:
  endpoint:
    type: string
  certificateAuthorityData:
    type: string
  roleArn:
    type: string

resources:
  kc:
    type: eksauth:Kubeconfig
    properties:
      clusterName: orchid
      endpoint: ${endpoint}
      certificateAuthorityData: ${certificateAuthorityData}
      roleArn: ${roleArn}

outputs:
  kubeconfig: ${kc.kubeconfig}
