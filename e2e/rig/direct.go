package rig

// DropProxy makes the machine reach the stand-in by AWS_ENDPOINT_URL, and not through HTTPS_PROXY. It is for the Python
// client, which ignores NO_PROXY and would send its calls to the cluster to the proxy. Do not run
// aws-iam-authenticator on such a machine, as that ignores AWS_ENDPOINT_URL.
func (w *World) DropProxy() {
	w.Unsetenv("HTTPS_PROXY", "HTTP_PROXY")
	w.Setenv(w.AWS.Env()...)
}
