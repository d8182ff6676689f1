package trial

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// BundleFormat is the version of E4b's file.
const BundleFormat = 1

// Bundle is E4's exchange as one file, with no private key in it.
type Bundle struct {
	Format int     `json:"format"`
	Host   string  `json:"host"` // where it was produced
	Panels []Panel `json:"panels"`
}

// Panel is one algorithm and schedule, with a parcel for each of two consumers.
type Panel struct {
	Algorithm wire.Algorithm `json:"algorithm"`
	Partial   bool           `json:"partial"`
	Parcels   [2]Parcel      `json:"parcels"`
}

// ReadBundle returns a bundle and the SHA-256 of its file.
func ReadBundle(path string) (Bundle, string, error) {
	var b Bundle
	text, err := os.ReadFile(path)
	if err != nil {
		return b, "", err
	}
	if err := json.Unmarshal(text, &b); err != nil {
		return b, "", fmt.Errorf("%s is no bundle: %w", path, err)
	}
	if b.Format != BundleFormat {
		return b, "", fmt.Errorf("%s has the format %d, and this release reads bundles of format %d", path, b.Format, BundleFormat)
	}
	return b, fmt.Sprintf("%x", sha256.Sum256(text)), nil
}

// Share names one consumer's parcel in a bundle file.
type Share struct {
	File            string
	Panel, Consumer int
}

// ConsumeBundle is one consumer's process.
var ConsumeBundle = register("consume-bundle", func(ctx context.Context, dir string, share Share) (Consumed, error) {
	b, hash, err := ReadBundle(share.File)
	if err != nil {
		return Consumed{}, err
	}
	c, err := b.Panels[share.Panel].Parcels[share.Consumer].Open(ctx, target.OnDisk, dir)
	if err != nil {
		return Consumed{}, err
	}
	consumed, err := c.ReadBack(ctx)
	consumed.Hash = hash
	return consumed, errors.Join(err, c.Close())
})
