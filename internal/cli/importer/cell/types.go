package cell

import (
	"errors"
	"strings"

	"letsrealty.io/api/pkg/client"
)

var translatedTypes = map[string]client.EventType{
	"registro": client.Registration, "inscripcion": client.Registration, "alta": client.Registration,
	"consulta":       client.Inquiry,
	"vistapropiedad": client.PropertyView, "propiedadvista": client.PropertyView,
	"solicitudvisita": client.VisitRequest, "visita": client.VisitRequest,
	"llamada": client.Call, "ligacao": client.Call, "chamada": client.Call,
	"cadastro": client.Registration, "inscricao": client.Registration, "outro": client.Other,
	"otro": client.Other, "otra": client.Other, "otros": client.Other,
}

// ParseType reads the type of an event, in English, Spanish or Portuguese. An empty text is a registration.
func ParseType(text string) (client.EventType, error) {
	if text == "" {
		return client.Registration, nil
	}
	folded := Fold(text)
	if known, ok := translatedTypes[folded]; ok {
		return known, nil
	}
	var names []string
	for _, known := range client.EventTypes() {
		if strings.ReplaceAll(string(known), "_", "") == folded {
			return known, nil
		}
		names = append(names, string(known))
	}
	return client.Other, errors.New("must be one of " + strings.Join(names, ", ") +
		" or a translation; if the column is not the event's type, use --map COLUMN=metadata")
}
