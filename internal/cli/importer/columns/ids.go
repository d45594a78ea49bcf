package columns

// HeaderSuggestsID reports whether the header is one such as "Código" or "Folio".
func (c *Column) HeaderSuggestsID() bool {
	return c.words.has(keyWords) && c.words.hasOnly(keyWords, idLabels, numberWords)
}

// looksLikeID reports whether the column's header suggests an id, or nearly all of its cells differ.
func (c *Column) looksLikeID() bool {
	// In fewer cells than this, even the numbers of bedrooms can all differ.
	const enoughCells = 10
	distinct := map[string]bool{}
	for _, cell := range c.sample {
		distinct[cell.text] = true
	}
	return c.HeaderSuggestsID() || (len(c.sample) >= enoughCells && 10*len(distinct) >= 9*len(c.sample))
}
