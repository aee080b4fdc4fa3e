package awstest

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// SetPageSize sets the most items that a listing returns at once. It starts at 2, so that any listing tests paging.
func (s *Server) SetPageSize(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pageSize = n
}

func (s *Server) routeEKS(req *request) (operation, bool) {
	// /clusters[/<name>[/access-entries[/<principal>[/access-policies]]]]
	parts := strings.Split(strings.TrimPrefix(req.URL.EscapedPath(), "/"), "/")
	if len(parts) > 2 && parts[0] == "clusters" && parts[2] == "certificate-authorities" {
		return s.routeAuthorities(req, parts)
	}
	if req.Method != http.MethodGet || parts[0] != "clusters" || len(parts) > 5 || len(parts) > 2 && parts[2] != "access-entries" {
		return operation{}, false
	}
	for i, param := range map[int]string{1: "name", 3: "principalArn"} {
		if i < len(parts) {
			value, _ := url.PathUnescape(parts[i])
			req.call.Params.Set(param, value)
		}
	}
	action := []string{
		"ListClusters", "DescribeCluster", "ListAccessEntries", "DescribeAccessEntry", "ListAssociatedAccessPolicies",
	}[len(parts)-1]
	return operation{service: "eks", action: action, answer: s.answerEKS, refuse: refuseJSON}, true
}

func (s *Server) answerEKS(req *request) reply {
	action, name := req.call.Action, req.call.Params.Get("name")
	arn := Cluster{Name: cmp.Or(name, "*"), Account: req.caller.account, Region: req.call.Region}.ARN()
	if !s.permits(req.caller, "eks:"+action) {
		return refuseJSON(refusal{http.StatusForbidden, "AccessDeniedException", denial(req.caller, "eks:"+action, arn)})
	}
	if action == "ListClusters" {
		return s.listClusters(req, strings.TrimSuffix(arn, "*"))
	}
	cluster, found := s.clusters[arn]
	switch {
	case !found:
		return refuseJSON(refusal{http.StatusNotFound, "ResourceNotFoundException", "No cluster found for name: " + name + "."})
	case action == "DescribeCluster":
		return replyJSON(object{"cluster": cluster.describe()})
	case strings.Contains(action, "CertificateAuthorit"):
		return s.answerAuthorities(req, cluster)
	case cluster.AuthenticationMode == "CONFIG_MAP":
		return refuseJSON(refusal{
			http.StatusBadRequest, "InvalidRequestException",
			"The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.",
		})
	case action == "ListAccessEntries":
		var arns []any
		for _, entry := range cluster.AccessEntries {
			arns = append(arns, entry.PrincipalARN)
		}
		return s.page(req, "accessEntries", arns)
	}
	return s.answerAccessEntry(req, cluster)
}

func (s *Server) listClusters(req *request, arnPrefix string) reply {
	var names []string
	for arn, cluster := range s.clusters {
		listed := cluster.ConnectorActivationCode == "" || req.call.Params.Get("include") == "all"
		if listed && strings.HasPrefix(arn, arnPrefix) {
			names = append(names, cluster.Name)
		}
	}
	slices.Sort(names)
	items := make([]any, len(names))
	for i, name := range names {
		items[i] = name
	}
	return s.page(req, "clusters", items)
}

func (s *Server) answerAccessEntry(req *request, cluster Cluster) reply {
	i := slices.IndexFunc(cluster.AccessEntries, func(e AccessEntry) bool {
		return e.PrincipalARN == req.call.Params.Get("principalArn")
	})
	if i < 0 {
		return refuseJSON(refusal{http.StatusNotFound, "ResourceNotFoundException", "The specified principalArn could not be found."})
	}
	entry := cluster.AccessEntries[i]
	if req.call.Action == "DescribeAccessEntry" {
		return replyJSON(object{"accessEntry": object{
			"clusterName": cluster.Name, "principalArn": entry.PrincipalARN, "type": cmp.Or(entry.Type, "STANDARD"),
			"username": cmp.Or(entry.Username, entry.PrincipalARN), "kubernetesGroups": append([]string{}, entry.Groups...),
		}})
	}
	var policies []any
	for _, policy := range entry.Policies {
		scope := object{"type": "cluster", "namespaces": []string{}}
		if len(policy.Namespaces) > 0 {
			scope = object{"type": "namespace", "namespaces": policy.Namespaces}
		}
		policies = append(policies, object{"policyArn": policy.ARN, "accessScope": scope})
	}
	return s.page(req, "associatedAccessPolicies", policies)
}

// page answers with the part of items that the request's nextToken and maxResults ask for.
func (s *Server) page(req *request, field string, items []any) reply {
	start, err := strconv.Atoi(cmp.Or(req.call.Params.Get("nextToken"), req.call.Params.Get("next_token"), "0"))
	if err != nil || start < 0 || start > len(items) {
		return refuseJSON(refusal{http.StatusBadRequest, "InvalidParameterException", "The next token is invalid."})
	}
	size := s.pageSize
	if asked, err := strconv.Atoi(cmp.Or(req.call.Params.Get("maxResults"), req.call.Params.Get("max_result"))); err == nil && asked > 0 {
		size = min(size, asked)
	}
	end := min(start+size, len(items))
	if req.fault == Incomplete {
		start = min(start+1, end)
	}
	out := object{field: append([]any{}, items[start:end]...)}
	if end < len(items) {
		out["nextToken"] = strconv.Itoa(end)
	}
	return replyJSON(out)
}
