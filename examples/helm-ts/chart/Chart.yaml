apiVersion: v2
name: hello
description: One ConfigMap
version: 0.1.0
