apiVersion: v1
kind: Config
clusters:
  - name: orchid.eu-west-1
    cluster:
      server: https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com
      certificate-authority-data: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJRRENCODZBREFnRUNBaFJVRWV1aHA3NDNlUUdHd08vUDRVcXIxTFYxaGpBRkJnTXJaWEF3RlRFVE1CRUcKQTFVRUF3d0thM1ZpWlhKdVpYUmxjekFnRncweU5qRXlNalV3TnpFNU5EQmFHQTh5TVRJMk1USXdNVEEzTVRrMApNRm93RlRFVE1CRUdBMVVFQXd3S2EzVmlaWEp1WlhSbGN6QXFNQVVHQXl0bGNBTWhBRHNHUkVwWTBxbUt0cm1OCmZ2eXRjYTZCc2NPeHdNMWR2N1VscnhLcitBOVdvMU13VVRBZEJnTlZIUTRFRmdRVXYwMXArKzhVZStEV2FXbU8KN1RQbDhjVU9rVmt3SHdZRFZSMGpCQmd3Rm9BVXYwMXArKzhVZStEV2FXbU83VFBsOGNVT2tWa3dEd1lEVlIwVApBUUgvQkFVd0F3RUIvekFGQmdNclpYQURRUUM5RXBjZ2xzZUFnRlJhR1Q0bnFWWW5GOGtabzJZVTVJQzZWcm4rCkFCRUZtaE9YU2dRZHlpLzJtOHBTRUV4UCszWGFSSjI1U05UZ2ZtRjlsbTJreDlvSQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
contexts:
  - name: orchid.eu-west-1
    context:
      cluster: orchid.eu-west-1
      user: orchid.eu-west-1
current-context: orchid.eu-west-1
users:
  - name: orchid.eu-west-1
    user:
      exec:
        apiVersion: client.authentication.k8s.io/v1beta1
        command: aws
        args:
          - --region
          - eu-west-1
          - eks
          - get-token
          - --cluster-name
          - orchid
          - --output
          - json
        env:
          - name: AWS_CLI_AUTO_PROMPT
            value: "off"
        installHint: "This kubeconfig signs in with the AWS CLI. Install version 2 and put it on PATH."
