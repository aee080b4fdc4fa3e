apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-helm
data:
  greeting: {{ .Values.greeting | quote }}
