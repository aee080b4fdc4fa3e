package awstest

import (
	"encoding/json"
	"net/http"
)

type object = map[string]any

func replyJSON(value object) reply {
	body, err := json.Marshal(value)
	if err != nil {
		panic(err) // Replies hold only strings, numbers, lists and objects.
	}
	return reply{status: http.StatusOK, header: map[string]string{"Content-Type": "application/json"}, body: body}
}

func refuseJSON(r refusal) reply {
	out := replyJSON(object{"code": r.code, "message": r.message})
	out.status, out.code, out.header["X-Amzn-Errortype"] = r.status, r.code, r.code
	return out
}
