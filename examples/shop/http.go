package shop

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/go-chi/chi/v5"
	"github.com/labstack/echo/v4"

	"letsrealty.io/api/pkg/idempotency"
	"letsrealty.io/api/pkg/idempotency/echoguard"
	"letsrealty.io/api/pkg/idempotency/ginguard"
	"letsrealty.io/api/pkg/limits"
	"letsrealty.io/api/pkg/limits/ginlimit"
)

// NetHTTP serves POST /orders with the standard library, and the metered GET /descriptions/{product}. An order
// that loses a race runs again at once. Under the other routers it gets a 503, and the caller's retry places it.
func (s *Shop) NetHTTP() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /orders", authenticated(s.orderLimit().Wrap(s.guard.WrapWithReruns(s.serveOrder))))
	mux.Handle("GET /descriptions/{product}", authenticated(s.metered(http.HandlerFunc(serveDescription))))
	return mux
}

// Chi serves POST /orders with chi.
func (s *Shop) Chi() http.Handler {
	router := chi.NewRouter()
	router.Use(authenticated, s.orderLimit().Wrap, s.guard.Wrap)
	router.Route("/orders", func(orders chi.Router) { orders.Post("/", s.serveOrder) })
	return router
}

// Gin serves POST /orders with gin.
func (s *Shop) Gin() http.Handler {
	authenticate := func(c *gin.Context) {
		if customerOf(c.Request) == "" {
			c.String(http.StatusUnauthorized, "Send X-Customer.")
			c.Abort()
		}
	}
	engine := gin.New()
	engine.Use(authenticate, ginlimit.Middleware(s.orderLimit()), ginguard.Middleware(s.guard))
	engine.POST("/orders", func(c *gin.Context) { c.JSON(s.answer(c.Request)) })
	return engine
}

// Echo serves POST /orders with echo. The limiter needs no adapter, because echo can wrap standard middleware.
func (s *Shop) Echo() http.Handler {
	e := echo.New()
	e.Use(echo.WrapMiddleware(authenticated), echo.WrapMiddleware(s.orderLimit().Wrap), echoguard.Middleware(s.guard))
	e.POST("/orders", func(c echo.Context) error {
		status, body := s.answer(c.Request())
		if status >= http.StatusBadRequest {
			text, _ := json.Marshal(body) // it is made of strings and a number
			return echo.NewHTTPError(status, json.RawMessage(text))
		}
		return c.JSON(status, body)
	})
	return e
}

// orderLimit goes after authentication, like the guard, so that each customer has their own quota and their own keys.
func (s *Shop) orderLimit() limits.Middleware {
	return limits.Middleware{Limiter: s.limiter, Key: customerOf}
}

func authenticated(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if customerOf(r) == "" {
			http.Error(w, "Send X-Customer.", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// customerOf stands for real authentication.
func customerOf(r *http.Request) string { return r.Header.Get("X-Customer") }

func (s *Shop) serveOrder(w http.ResponseWriter, r *http.Request) {
	status, body := s.answer(r)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the guard's writer cannot fail
}

func (s *Shop) answer(r *http.Request) (status int, body any) {
	var order Order
	if json.NewDecoder(r.Body).Decode(&order) != nil {
		return ErrBadOrder.Status, ErrBadOrder
	}
	receipt, err := s.place(r.Context(), order)
	if refusal, ok := errors.AsType[*idempotency.Error](err); ok {
		return refusal.Status, refusal
	}
	if err != nil {
		return http.StatusServiceUnavailable, map[string]string{"code": "unavailable"}
	}
	return http.StatusCreated, receipt
}
