package provider

import (
	"context"
	"errors"
)

type repairArgs struct{}

type repairResult struct{}

func repairKubeconfig(context.Context, values[repairArgs]) (values[repairResult], error) {
	return values[repairResult]{}, errors.ErrUnsupported
}
