package machine

import "container/list"

// cache holds the recently used episodes. One from an earlier generation may lack entries that
// others have written since, and reads them before it is used.
type cache struct {
	history    History
	capacity   int
	generation int

	byName map[string]*list.Element
	recent list.List // of *cached, latest first
	weight int
}

type cached struct {
	*episode
	generation int
}

// weigh counts an episode in slots, with a few more for what every episode holds.
func weigh(e *episode) int { return len(e.slots) + 4 }

func (c *cache) clear() {
	c.byName, c.weight = map[string]*list.Element{}, 0
	c.recent.Init()
}

func (c *cache) add(e *episode) {
	c.byName[e.name] = c.recent.PushFront(&cached{e, c.generation})
	c.weight += weigh(e)
}

func (c *cache) remove(element *list.Element) {
	e := c.recent.Remove(element).(*cached).episode
	delete(c.byName, e.name)
	c.weight -= weigh(e)
}

func (c *cache) trim() {
	for c.weight > c.capacity {
		c.remove(c.recent.Back())
	}
}

// get returns an episode as the log has it, or nil if there is none.
func (c *cache) get(name string) (*episode, error) {
	var e *episode
	var after int64
	if element, ok := c.byName[name]; ok {
		held := element.Value.(*cached)
		if held.generation == c.generation {
			c.recent.MoveToFront(element)
			return held.episode, nil
		}
		e, after = held.episode, held.last
		c.remove(element)
	}
	entries, err := c.history(name, after)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if e, err = load(e, name, entry); err != nil {
			return nil, damaged(entry, err)
		}
	}
	if e != nil {
		c.add(e)
	}
	return e, nil
}
