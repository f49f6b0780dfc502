import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["src/**"], languageOptions: { globals: globals.browser } },
  {
    // Page.java joins the modules line by line.
    files: ["src/**"],
    rules: {
      "no-restricted-syntax": [
        "error",
        { selector: "ExportDefaultDeclaration, ExportAllDeclaration, ExportNamedDeclaration[declaration=null]", message: "Export declarations." },
        { selector: "ExportNamedDeclaration > :matches([async=true], [kind='let'], [declarations.length>1], [declarations.0.id.type=/Pattern/])", message: "Export one constant, class or plain function." },
        { selector: "ImportDefaultSpecifier, ImportNamespaceSpecifier, ImportExpression", message: "Import names in braces." },
      ],
      "object-curly-newline": ["error", { ImportDeclaration: "never" }],
    },
  },
  { files: ["web/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    rules: {
      eqeqeq: "error",
      "no-restricted-properties": ["error", { property: "innerHTML", message: "Names are untrusted: use textContent." }],
    },
  },
];
