"""Any verifier over HTTP."""
