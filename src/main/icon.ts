import path from 'node:path'

/** The bundle runs from out/main, whether in a checkout or in a package. */
export const ICON_FILE = path.join(import.meta.dirname, '../../resources/icon.png')
