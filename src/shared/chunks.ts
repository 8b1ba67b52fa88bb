export const CHUNK_METHODS = {}
