package main

import (
	"fmt"
	"os"
	"strings"

	"letsrealty.io/api/pkg/client"
)

// A target is the API that a command talks to: the URL and the API key in the environment.
type target struct{ url, apiKey string }

func targetFromEnv() (target, error) {
	for _, name := range []string{"LETSREALTY_API_URL", "LETSREALTY_API_KEY"} {
		if os.Getenv(name) == "" {
			return target{}, fmt.Errorf("%s is not set: export it, or source the env file of `letsrealty dev`", name)
		}
	}
	t := target{
		url:    strings.TrimSpace(os.Getenv("LETSREALTY_API_URL")),
		apiKey: strings.TrimSpace(os.Getenv("LETSREALTY_API_KEY")),
	}
	if _, err := client.New(t.url, t.apiKey); err != nil {
		return target{}, fmt.Errorf("check LETSREALTY_API_URL and LETSREALTY_API_KEY: %w", err)
	}
	return t, nil
}

func (t target) client(transport *client.Transport) *client.Client {
	c, _ := client.New(t.url, t.apiKey, client.WithTransport(transport)) // targetFromEnv has checked them
	return c
}
