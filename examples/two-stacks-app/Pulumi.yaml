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
      # An update that would replace the provider, and so its workloads, fails first.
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
