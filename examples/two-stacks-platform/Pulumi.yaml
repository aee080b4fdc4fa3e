name: eksauth-platform
description: Deploys to a cluster, and tells other stacks which cluster that is
runtime: yaml

# In your program, the first three are outputs of the cluster that this stack creates.
config:
  clusterArn:
    type: string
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
      clusterName: ${clusterArn}
      endpoint: ${endpoint}
      certificateAuthorityData: ${certificateAuthorityData}
      roleArn: ${roleArn}
      clusterIdentifierInUse: true
  provider:
    type: pulumi:providers:kubernetes
    properties:
      kubeconfig: ${kc.kubeconfig}
      clusterIdentifier: ${kc.clusterIdentifier}
    options:
      protect: true
  settings:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata:
        name: hello-platform
        namespace: default
      data:
        greeting: hello
    options:
      provider: ${provider}

# Other stacks get the cluster, and each makes a Kubeconfig of its own.
outputs:
  clusterArn: ${clusterArn}
  endpoint: ${endpoint}
  certificateAuthorityData: ${certificateAuthorityData}
