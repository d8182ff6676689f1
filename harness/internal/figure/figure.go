// Package figure draws the reports' figures as SVG.
package figure

import (
	"bytes"
	"image/color"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Okabe and Ito's colours, which stay apart under colour blindness.
var palette = []color.RGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
	{230, 159, 0, 255}, {86, 180, 233, 255}, {0, 0, 0, 255}, {150, 140, 40, 255},
}

// Series is a named row of values.
type Series struct {
	Name   string
	Values []float64
}

// Panel is one plot, or why it could not be made.
type Panel struct {
	*plot.Plot
	err error
}

func newPanel(title, x, y string) Panel {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text, p.Legend.Top, p.Legend.Left = title, x, y, true, true
	for _, f := range []*font.Font{&p.Title.TextStyle.Font, &p.X.Label.TextStyle.Font, &p.Y.Label.TextStyle.Font, &p.X.Tick.Label.Font, &p.Y.Tick.Label.Font, &p.Legend.TextStyle.Font} {
		f.Variant, f.Size = "Sans", 10
	}
	p.X.Tick.Label.Font.Size, p.Legend.XOffs, p.Legend.Padding = 9, 6, 2
	return Panel{Plot: p}
}

// headroom keeps the legend clear of the data.
func (p Panel) headroom(entries int) {
	p.Y.Min, p.Y.Max = 0, max(p.Y.Max, 1)*(1.08+0.11*float64(entries))
}

func wholeTicks(first, last int) plot.ConstantTicks {
	var ticks []plot.Tick
	for n := first; n <= last; n += 1 + (last-first)/16 {
		ticks = append(ticks, plot.Tick{Value: float64(n), Label: strconv.Itoa(n)})
	}
	return ticks
}

// ByVisit draws values against visits, numbered from first.
func ByVisit(title, y string, first int, series ...Series) Panel {
	p := newPanel(title, "visit", y)
	for i, s := range series {
		points := make(plotter.XYs, len(s.Values))
		for at, value := range s.Values {
			points[at] = plotter.XY{X: float64(first + at), Y: value}
		}
		line, marks, err := plotter.NewLinePoints(points)
		if err != nil {
			return Panel{err: err}
		}
		line.StepStyle, line.Width, line.Color, line.Dashes = plotter.MidStep, 1.5, palette[i%len(palette)], plotutil.Dashes(i)
		marks.Color, marks.Shape, marks.Radius = line.Color, plotutil.Shape(i), 3
		p.Add(line, marks)
		p.Legend.Add(s.Name, line, marks)
	}
	p.X.Tick.Marker = wholeTicks(first, int(p.X.Max))
	p.headroom(len(series))
	return p
}

// Ceilings is ByVisit on the scale of the four levels.
func Ceilings(title string, first int, series ...Series) Panel {
	p := ByVisit(title, "ceiling before the visit", first, series...)
	if p.err == nil {
		p.Y.Max, p.Y.Tick.Marker = 3, wholeTicks(0, 3)
		p.headroom(len(series))
	}
	return p
}

// Bars draws one bar of each series in each category.
func Bars(title, y string, categories []string, series ...Series) Panel {
	p := newPanel(title, "", y)
	width := vg.Length(150 / len(categories) / len(series))
	for i, s := range series {
		bars, err := plotter.NewBarChart(plotter.Values(s.Values), width)
		if err != nil {
			return Panel{err: err}
		}
		bars.Color, bars.LineStyle.Width, bars.Offset = palette[i], 0, width*vg.Length(2*i-len(series)+1)/2
		if p.Add(bars); len(series) > 1 {
			p.Legend.Add(s.Name, bars)
		}
	}
	p.NominalX(categories...)
	p.X.Min, p.X.Max = -0.5, float64(len(categories))-0.5
	p.headroom(len(series))
	return p
}

// Spread draws each category's batch medians as grey dots, beside its pooled quantiles.
func Spread(title, y string, categories []string, medians [][]float64, quantiles ...Series) Panel {
	p := newPanel(title, "", y)
	add := func(name string, points plotter.XYs, style draw.GlyphStyle) {
		marks, err := plotter.NewScatter(points)
		if err != nil {
			p.err = err
			return
		}
		marks.GlyphStyle = style
		p.Add(marks)
		p.Legend.Add(name, marks)
	}
	var dots plotter.XYs
	for category, values := range medians {
		for _, value := range values {
			dots = append(dots, plotter.XY{X: float64(category) - 0.2, Y: value})
		}
	}
	add("batch medians", dots, draw.GlyphStyle{Color: color.Gray{150}, Radius: 1.5, Shape: draw.CircleGlyph{}})
	for i, q := range quantiles {
		var points plotter.XYs
		for category, value := range q.Values {
			points = append(points, plotter.XY{X: float64(category), Y: value})
		}
		add(q.Name, points, draw.GlyphStyle{Color: palette[i], Radius: 3.5, Shape: []draw.GlyphDrawer{draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}}[i]})
	}
	p.NominalX(categories...)
	p.X.Min, p.X.Max = -0.5, float64(len(categories))-0.5
	p.headroom(len(quantiles))
	return p
}

// SVG draws panels in rows of two.
func SVG(panels ...Panel) ([]byte, error) {
	tiles := draw.Tiles{Rows: (len(panels) + 1) / 2, Cols: min(len(panels), 2), PadX: 18, PadY: 14, PadTop: 6, PadBottom: 6, PadLeft: 6, PadRight: 10}
	canvas := vgsvg.New(vg.Length(310*tiles.Cols), vg.Length(240*tiles.Rows))
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	for i, p := range panels {
		if p.err != nil {
			return nil, p.err
		}
		p.Draw(tiles.At(whole, i%2, i/2))
	}
	var text bytes.Buffer
	_, err := canvas.WriteTo(&text)
	return text.Bytes(), err
}
