package dynamo_test

import (
	"testing"

	"letsrealty.io/api/internal/platform/dynamo"
)

func TestSamLocalRefusesToStartWithoutALocalEngine(t *testing.T) {
	for _, endpoint := range []string{"", "https://dynamodb.example.invalid"} {
		env := map[string]string{"AWS_SAM_LOCAL": "true", dynamo.EndpointVariable: endpoint}
		if _, err := dynamo.LoadConfig(t.Context(), func(name string) string { return env[name] }); err == nil {
			t.Errorf("started with the endpoint %q", endpoint)
		}
	}
}

func TestALocalEngineNeverGetsTheUsersCredentials(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "the-users-own")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "the-users-own")
	env := map[string]string{"AWS_SAM_LOCAL": "true", dynamo.EndpointVariable: "http://127.0.0.1:8000"}
	cfg, err := dynamo.LoadConfig(t.Context(), func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	if got, err := cfg.Credentials.Retrieve(t.Context()); err != nil || got.AccessKeyID != dynamo.LocalCredential {
		t.Errorf("got %q (%v)", got.AccessKeyID, err)
	}
}
