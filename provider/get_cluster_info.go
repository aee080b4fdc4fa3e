package provider

import (
	"context"
	"errors"
)

type clusterInfoArgs struct{}

type clusterInfoResult struct{}

func (*awsAccess) getClusterInfo(context.Context, values[clusterInfoArgs]) (values[clusterInfoResult], error) {
	return values[clusterInfoResult]{}, errors.ErrUnsupported
}
