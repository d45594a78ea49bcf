package leads

import (
	"testing"

	"letsrealty.io/api/internal/leads/contact"
)

func TestWhoIsSomeoneElse(t *testing.T) {
	const landline, mobile, otherMobile = "+50622220000", "+50688880001", "+50688880002"
	both, others, shared := []string{landline, mobile}, []string{landline, otherMobile}, []string{landline}
	for _, c := range []struct {
		leadName, eventName     string
		leadPhones, eventPhones []string
		want                    bool
	}{
		{leadName: "Ana Mora", eventName: "Luis Mora", leadPhones: both, eventPhones: others, want: true},
		{leadName: "Ana Mora", eventName: "Andrés Mora", leadPhones: both, eventPhones: others, want: true},
		{leadName: "José Mora", eventName: "Pepe Mora", leadPhones: both, eventPhones: others, want: true},
		{leadName: "Ana Mora", eventName: "L. Mora", leadPhones: both, eventPhones: others, want: true},
		{leadName: "Ana", eventName: "🌻", leadPhones: both, eventPhones: others, want: true},
		{leadName: "Ana Mora", eventName: "A. Mora", leadPhones: both, eventPhones: others},
		{leadName: "A Mora", eventName: "Ana", leadPhones: both, eventPhones: others},
		{leadName: "José Mora", eventName: "JOSE", leadPhones: both, eventPhones: others},
		{leadName: "Ana Mora", eventName: "Mora, Ana", leadPhones: both, eventPhones: others},
		{leadName: "María José", eventName: "Jose\u0301", leadPhones: both, eventPhones: others},
		{leadName: "Ana Mora", eventName: "Sra. Ana", leadPhones: both, eventPhones: others},
		{leadName: "", eventName: "Luis", leadPhones: both, eventPhones: others},
		{leadName: "Ana", eventName: " ", leadPhones: both, eventPhones: others},
		{leadName: "Ana", eventName: "Luis", leadPhones: shared, eventPhones: others},
		{leadName: "Ana", eventName: "Luis", leadPhones: both, eventPhones: shared},
		{
			leadName: "Ana", eventName: "Luis",
			leadPhones: []string{landline, "+541155550101"}, eventPhones: []string{landline, "+5491155550101"},
		},
	} {
		var contacts []contact.Contact
		for _, phone := range c.eventPhones {
			contacts = append(contacts, contact.Stored(contact.Phone, phone))
		}
		if got := isSomeoneElse(Lead{Name: c.leadName, Phones: c.leadPhones}, c.eventName, contacts); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
