import js from "@eslint/js";
import typescript from "typescript-eslint";

export default typescript.config(
    { ignores: ["sdk/", "dist/", "**/bin/"] },
    js.configs.recommended,
    typescript.configs.recommended,
);
