package webhooks

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"
	"time"
)

const (
	// rollGrace is how long a secret goes on signing after a roll has replaced it.
	rollGrace = 24 * time.Hour
	// maxOldSecrets keeps the signature header, which has an entry for each secret, to about 1 KB.
	maxOldSecrets = 20
)

// An OldSecret is a secret that a roll has replaced, with the time at which it stops signing.
type OldSecret struct {
	Secret string    `dynamodbav:"secret"`
	Until  time.Time `dynamodbav:"until"`
}

// SecretOf formats key bytes as a Standard Webhooks secret.
func SecretOf(key []byte) string { return "whsec_" + base64.StdEncoding.EncodeToString(key) }

func newSecret() string {
	var key [32]byte
	rand.Read(key[:])
	return SecretOf(key[:])
}

func (e Endpoint) oldSecretsAt(now time.Time) []OldSecret {
	return slices.DeleteFunc(slices.Clone(e.OldSecrets), func(old OldSecret) bool { return !now.Before(old.Until) })
}

// signingSecrets returns the current secret, and then the old secrets that are still in their grace period.
func (e Endpoint) signingSecrets(now time.Time) []string {
	secrets := []string{e.Secret}
	for _, old := range e.oldSecretsAt(now) {
		secrets = append(secrets, old.Secret)
	}
	return secrets
}

// roll replaces the secret. Each old secret keeps its own grace period, because someone who rolls again after a lost
// response still has the very first secret in production.
func (e *Endpoint) roll(now time.Time) error {
	e.OldSecrets = e.oldSecretsAt(now)
	if len(e.OldSecrets) >= maxOldSecrets {
		return invalid("id", fmt.Sprintf("has been rolled %d times in 24 hours, so try again later", maxOldSecrets))
	}
	e.OldSecrets = append(e.OldSecrets, OldSecret{Secret: e.Secret, Until: now.Add(rollGrace)})
	e.Secret = newSecret()
	return nil
}
