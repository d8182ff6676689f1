package service

import (
	"encoding/json"
	"math"
	"net/http"
	"strconv"

	"github.com/tac/tac/impl/wire"
)

// episodes asks the store for one more than the limit, which tells whether there is a next page.
func (v *service) episodes(x *exchange) error {
	query, err := x.query()
	if err != nil {
		return err
	}
	limit := math.MaxInt - 1
	if query.Has("limit") {
		asked, err := strconv.Atoi(query.Get("limit"))
		if err != nil || asked < 1 {
			return refuse(http.StatusBadRequest, "limit must be a whole number above 0")
		}
		limit = min(limit, asked)
	}
	summaries, err := v.store.EpisodesAfter(x.Context(), query.Get("after"), limit+1)
	if err != nil {
		return err
	}
	if len(summaries) > limit {
		summaries = summaries[:limit]
		query.Set("after", summaries[limit-1].Episode)
		x.ResponseWriter.Header().Set("Link", "<?"+query.Encode()+`>; rel="next"`)
	}
	return reply(x, http.StatusOK, summaries)
}

func (v *service) status(x *exchange) error {
	status, err := v.store.Status(x.Context(), x.name)
	if err != nil {
		return err
	}
	return reply(x, http.StatusOK, status)
}

func (v *service) closeEpisode(x *exchange) error {
	if err := v.store.CloseEpisode(x.Context(), x.name); err != nil {
		return err
	}
	return v.status(x)
}

// grantsInForce has version 0, and no snapshot, before the first one is installed.
type grantsInForce struct {
	Audience string       `json:"audience"`
	Version  int64        `json:"version"`
	Grants   *wire.Grants `json:"grants,omitempty"`
}

func (v *service) grants(x *exchange) error {
	grants, err := v.store.Grants(x.Context())
	if err != nil {
		return err
	}
	answer := grantsInForce{Audience: grants.Audience, Version: grants.Version}
	if grants.Schema != "" {
		answer.Grants = grants
	}
	return reply(x, http.StatusOK, answer)
}

type seriesInForce struct {
	Version  int64        `json:"version"`
	Episodes int64        `json:"episodes"`
	Series   *wire.Series `json:"series"`
}

func (v *service) series(x *exchange) error {
	series, episodes, err := v.store.Series(x.Context(), x.name)
	if err != nil {
		return err
	}
	return reply(x, http.StatusOK, seriesInForce{series.Version, episodes, series})
}

// checkpoint publishes before it answers, so that it vouches for nothing that the archive lacks or contradicts.
func (v *service) checkpoint(x *exchange) error {
	envelope, err := v.store.Checkpoint(x.Context())
	if err != nil {
		return err
	}
	if err := v.dispatcher.Publish(x.Context()); err != nil {
		return err
	}
	return reply(x, http.StatusOK, json.RawMessage(envelope))
}
