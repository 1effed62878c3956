// Highlighting needs inline styles, and the validator is a remote service.
SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#docs",
  defaultModelsExpandDepth: 0,
  syntaxHighlight: false,
  tryItOutEnabled: true,
  validatorUrl: null,
  // The token that the explorer was given brings the examples, which name the model's users.
  requestInterceptor(request) {
    const token = sessionStorage.getItem("token");
    if (token) request.headers.Authorization ??= `Bearer ${token}`;
    return request;
  },
});
