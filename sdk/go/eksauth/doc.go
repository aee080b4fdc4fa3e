// Kubeconfigs and tokens for Amazon EKS clusters, so that a new CA or a proxy does not delete what you have deployed.
package eksauth
