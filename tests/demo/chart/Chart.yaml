apiVersion: v2
name: game
description: A chart that never renders service.annotations
version: 1.0.0
