name: eksauth-yaml
description: A workload on an EKS cluster, through an eksauth kubeconfig
runtime: yaml

config:
  clusterName:
    type: string
  region:
    type: string
  roleArn:
    type: string

resources:
  # The endpoint and CA are looked up, as for any cluster made elsewhere.
  kc:
    type: eksauth:Kubeconfig
    properties:
      clusterName: ${clusterName}
      region: ${region}
      roleArn: ${roleArn}
      clusterIdentifierInUse: true
  provider:
    type: pulumi:providers:kubernetes
    properties:
      kubeconfig: ${kc.kubeconfig}
      clusterIdentifier: ${kc.clusterIdentifier}
    options:
      # Stop any update that would replace this provider, and its workloads with it.
      protect: true
  greeting:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata:
        name: hello-yaml
        namespace: default
      data:
        greeting: hello
    options:
      provider: ${provider}

outputs:
  kubeconfig: ${kc.kubeconfig}
