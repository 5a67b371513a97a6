[package]
name = "FUNCTION_NAME"
version = "0.1.0"
