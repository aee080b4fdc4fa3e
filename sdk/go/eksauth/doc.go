// Kubeconfigs and tokens for Amazon EKS clusters. A change of role, region or token command updates the kubeconfig and does not replace it.
package eksauth
