import path from 'node:path'
import { importProblem } from './layers.js'

const ROOT = path.resolve(import.meta.dirname, '../..')

const importDirections = {
  create(context) {
    const check = ({ source }) => {
      if (typeof source?.value !== 'string') return
      const message = importProblem(ROOT, context.filename, source.value)
      if (message) context.report({ node: source, message })
    }
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportAllDeclaration: check,
      ExportNamedDeclaration: check,
      TSImportType: check,
    }
  },
}

export default { meta: { name: 'belay' }, rules: { 'import-directions': importDirections } }
