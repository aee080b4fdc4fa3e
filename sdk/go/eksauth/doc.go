// Kubeconfigs and tokens for Amazon EKS clusters, where a change of role, region or token command is an update and never a replacement.
package eksauth
