name: upgrade
description: Uses every resource and every input, for a release's fixture
runtime: yaml

config:
  certificateAuthorityData:
    type: string
  tunnel:
    type: string

resources:
  configured:
    type: pulumi:providers:eksauth
    properties:
      region: eu-west-1
      profile: ops
      accessKey: fixture
      secretKey: fixture
      token: fixture

  everything:
    type: eksauth:index:Kubeconfig
    properties:
      clusterName: arn:aws:eks:eu-west-1:111122223333:cluster/orchid
      endpoint: https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com
      certificateAuthorityData: ${certificateAuthorityData}
      region: eu-west-1
      outpostClusterId: orchid
      authenticator: eksauth
      profile: ops
      roleArn: arn:aws:iam::111122223333:role/deployer
      externalId: orchid-7f3a
      sessionName: ci
      sessionTags: {team: platform}
      sourceIdentity: pipeline
      durationSeconds: 1800
      command: eksauth
      wrapper: [/usr/bin/env]
      env: {TEAM: platform}
      execApiVersion: v1
      interactiveMode: Never
      connectVia: ${tunnel}
      tlsServerName: localhost
      contextName: prod
      clusterEntryName: kubernetes
      userName: aws
      clusterIdentifierInUse: true
      waitUntilReady: true
      checkSignIn: true

  lookedUp:
    type: eksauth:index:Kubeconfig
    properties:
      clusterName: orchid
      region: eu-west-1
      authenticator: pulumi
      lookupRoleArn: arn:aws:iam::111122223333:role/deployer
      followCaRotation: true

  secret:
    type: eksauth:index:Kubeconfig
    properties:
      clusterName: orchid
      endpoint: k8s.example.com
      systemTrust: true
      proxyUrl: http://me:fixture@proxy.example.com:3128
      profile: ops
      roleArn: arn:aws:iam::111122223333:role/deployer
    options:
      provider: ${configured}

  peer:
    type: eksauth:index:Kubeconfig
    properties:
      clusterName: orchid
      region: eu-west-1
      authenticator: iamAuthenticator
      roleArn: arn:aws:iam::111122223333:role/deployer
      externalId: orchid-7f3a
      sessionName: ci

  chain:
    type: eksauth:index:Kubeconfig
    properties:
      clusterName: orchid
      region: eu-west-1
      authenticator: eksauth
      assumeRoles:
        - roleArn: arn:aws:iam::111122223333:role/hub
          externalId: orchid-7f3a
          sessionName: ci
          sourceIdentity: pipeline
          tags: {team: platform}
          transitiveTagKeys: [team]
          duration: 30m
          policy: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:*", "Resource": "*"}]}'
          policyArns: [arn:aws:iam::aws:policy/ReadOnlyAccess]
        - roleArn: arn:aws:iam::111122223333:role/deployer

  file:
    type: eksauth:index:KubeconfigFile
    properties:
      kubeconfig: ${everything.kubeconfig}
      path: ~/kubeconfig
      namespace: apps
      setCurrentContext: true
      overwrite: true

outputs:
  execBlocks:
    - ${everything.exec}
    - ${lookedUp.exec}
    - ${secret.exec}
    - ${peer.exec}
    - ${chain.exec}
