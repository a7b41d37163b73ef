// ./dev lint copies this beside the packages that it imports.
import js from "@eslint/js";

export default [{ ignores: ["build/"] }, js.configs.recommended];
