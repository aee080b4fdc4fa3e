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
  provider:
    type: pulumi:providers:kubernetes
    properties:
      kubeconfig: ${kc.kubeconfig}
      clusterIdentifier: ${kc.clusterIdentifier}
    options:
      # An update that would replace the provider, and so its workloads, fails first.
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
