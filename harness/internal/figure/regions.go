package figure

import (
	"image/color"

	"gonum.org/v1/plot/plotter"
)

// HalfPlane is the points (x, y) with X·x + Y·y ≥ AtLeast.
type HalfPlane struct{ X, Y, AtLeast float64 }

// Region is the points that lie within all of its bounds.
type Region struct {
	Name   string
	Bounds []HalfPlane
}

// cut returns the part of a convex polygon that lies in the half-plane.
func (h HalfPlane) cut(corners plotter.XYs) (kept plotter.XYs) {
	margin := func(p plotter.XY) float64 { return h.X*p.X + h.Y*p.Y - h.AtLeast }
	for i, from := range corners {
		to := corners[(i+1)%len(corners)]
		if margin(from) >= 0 {
			kept = append(kept, from)
		}
		if margin(from)*margin(to) < 0 {
			share := margin(from) / (margin(from) - margin(to))
			kept = append(kept, plotter.XY{X: from.X + share*(to.X-from.X), Y: from.Y + share*(to.Y-from.Y)})
		}
	}
	return kept
}

// Regions draws up to four regions over each other, from light to dark, between the origin and (width, height).
func Regions(title, x, y string, width, height float64, regions ...Region) Panel {
	shades := []color.RGBA{{240, 240, 240, 255}, {189, 215, 231, 255}, {107, 174, 214, 255}, {33, 113, 181, 255}}
	p := newPanel(title, x, y)
	for i, region := range regions {
		corners := plotter.XYs{{}, {X: width}, {X: width, Y: height}, {Y: height}}
		for _, bound := range region.Bounds {
			corners = bound.cut(corners)
		}
		if len(corners) == 0 {
			continue
		}
		area, err := plotter.NewPolygon(corners)
		if err != nil {
			return Panel{err: err}
		}
		area.Color, area.Width = shades[i], 0.5
		p.Add(area)
		p.Legend.Add(region.Name, area)
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = wholeTicks(0, int(width)), wholeTicks(0, int(height))
	p.headroom(len(regions))
	return p
}
