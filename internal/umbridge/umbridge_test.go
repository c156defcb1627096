package umbridge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
)

func ratioServer(timeout time.Duration) *Server {
	return &Server{MaxBodyBytes: 200, Timeout: timeout, Models: []Model{{DefaultModel, 2, 1, func(_ context.Context, x []float64) ([]float64, error) {
		if x[0] < 0 {
			return nil, errors.New("x is negative")
		}
		return []float64{x[0] / x[1]}, nil
	}}}}
}

// serve returns the address of the server.
func serve(t *testing.T, timeout time.Duration) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go ratioServer(timeout).Serve(t.Context(), listener) //nolint:errcheck // It ends with the test.
	return listener.Addr().String()
}

func TestServer(t *testing.T) {
	address := serve(t, time.Minute)
	const named = `{"name": "forward"`
	refusal := func(status int, kind string) string {
		return fmt.Sprintf(`%d {"error":{"type":%q,"message":`, status, kind)
	}
	for _, c := range []struct{ call, body, want string }{
		{"GET /Info", "", `200 {"protocolVersion":1.0,"models":["forward"]}`},
		{"GET //Info", "", `200`},
		{"POST /ModelInfo", named + "}", `200 {"support":{"Evaluate":true,"Gradient":false,"ApplyJacobian":false,"ApplyHessian":false}}`},
		{"POST /InputSizes", named + `, "config": {}}`, `200 {"inputSizes":[2]}`},
		{"POST /OutputSizes", named + "}", `200 {"outputSizes":[1]}`},
		{"POST /Evaluate", named + `, "input": [[7, 2]], "config": null}`, `200 {"output":[[3.5]]}`},
		{"POST /Evaluate", `{"name": "other"}`, refusal(400, "ModelNotFound")},
		{"POST /Evaluate", named + "}", refusal(400, "InvalidInput")},
		{"POST /Evaluate", named + `, "input": [[7, 2], [7, 2]]}`, refusal(400, "InvalidInput")},
		{"POST /Evaluate", named + `, "input": [[7, 2, 1]]}`, refusal(400, "InvalidInput")},
		{"POST /Evaluate", named + `, "input": [[null, 2]]}`, refusal(400, "InvalidInput")},
		{"POST /Evaluate", named + `, "input": [[1e999, 2]]}`, refusal(400, "InvalidInput")},
		{"POST /Evaluate", named + `, "input": [[NaN, 2]]}`, refusal(400, "InvalidInput")},
		{"POST /Evaluate", named + `, "input": [[-1, 2]]}`, refusal(400, "InvalidInput") + `"x is negative"}}`},
		{"POST /Evaluate", named + `, "input": [[1, 0]]}`, refusal(500, "InvalidOutput")},
		{"POST /Evaluate", named + strings.Repeat(" ", 200) + "}", refusal(413, "InvalidInput")},
		{"POST /Gradient", named + "}", refusal(400, "UnsupportedFeature")},
		{"POST /ApplyHessian", named + "}", refusal(400, "UnsupportedFeature")},
		{"GET /Evaluate", "", "405"},
		{"GET /", "", "404"},
		{"GET /Info localhost:80", "", "200"},
		{"GET /Info other.example", "", "403"},
	} {
		words := append(strings.Fields(c.call), address)
		call, _ := http.NewRequest(words[0], "http://"+address+words[1], strings.NewReader(c.body))
		call.Host = words[2]
		response, err := http.DefaultClient.Do(call)
		if err != nil {
			t.Fatal(err)
		}
		text, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if got := fmt.Sprint(response.StatusCode, " ", string(text)); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s %s gives %s, want %s", c.call, c.body, got, c.want)
		}
	}
}

func TestServerDropsASlowClient(t *testing.T) {
	address := serve(t, 100*time.Millisecond)
	for _, start := range []string{"POST /Eval", "POST /Evaluate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 50\r\n\r\n{"} {
		connection, err := net.Dial("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(connection, start)
		_ = connection.SetDeadline(time.Now().Add(time.Minute))
		if _, err := io.ReadAll(connection); err != nil {
			t.Errorf("after %q: %v", start, err)
		}
		connection.Close()
	}
}

func TestClientOfOurServer(t *testing.T) {
	client := Client{URL: &url.URL{Scheme: "http", Host: serve(t, time.Minute)}, Inputs: 2, Outputs: 1}
	if err := client.Connect(t.Context()); err != nil {
		t.Fatal(err)
	}
	if reply, err := client.Evaluate(t.Context(), []byte("[0.30000000000000004, 1]")); err != nil || !strings.Contains(string(reply), "[[0.30000000000000004]]") {
		t.Errorf("%s, %v", reply, err)
	}
	_, err := client.Evaluate(t.Context(), []byte("[-1, 1]"))
	if refusal, ok := errors.AsType[*Error](err); !ok || *refusal != (Error{400, "InvalidInput", "x is negative"}) {
		t.Errorf("the refusal is %v", err)
	}
}

func FuzzServer(f *testing.F) {
	f.Add(`{"name": "forward", "input": [[7, 2]]}`)
	f.Add(`{"name": "forward", "input": [null]}`)
	f.Fuzz(func(t *testing.T, body string) {
		call := httptest.NewRequest(http.MethodPost, "/Evaluate", strings.NewReader(body))
		if reply, refusal := ratioServer(time.Minute).answer(httptest.NewRecorder(), call); (reply == nil) == (refusal == nil) {
			t.Errorf("%v and %v", reply, refusal)
		}
	})
}
