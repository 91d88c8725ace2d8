"""A diffusion model, trained by flow matching."""
