# Stands in for python:3.11-slim: Debian, with Python and pip in /usr/local.
FROM wikifact-stand-in:debian
COPY prefix /usr/local
COPY ca-certificates.crt /etc/ssl/certs/
ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin \
    LANG=C.UTF-8 \
    SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt \
    PIP_CERT=/etc/ssl/certs/ca-certificates.crt
CMD ["python3"]
