/** Set as `data-tone`, which `theme.css` turns into `--tone` and `--tone-soft`. */
export type Tone = 'neutral' | 'success' | 'warning' | 'danger' | 'info'
