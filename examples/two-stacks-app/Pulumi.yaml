name: eksauth-app
description: Deploys a workload with the kubeconfig that two-stacks-platform publishes
runtime: yaml

config:
  platformStack:
    type: string

resources:
  platform:
    type: pulumi:pulumi:StackReference
    properties:
      name: ${platformStack}
  provider:
    type: pulumi:providers:kubernetes
    properties:
      kubeconfig: ${platform.outputs["kubeconfig"]}
      clusterIdentifier: ${platform.outputs["clusterIdentifier"]}
    options:
      # Stop any update that would replace this provider, and its workloads with it.
      protect: true
  greeting:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata:
        name: hello-app
        namespace: default
      data:
        greeting: hello
    options:
      provider: ${provider}
