# Stands in for redis:8: the same user and paths. It has no modules, and protected mode is on.
FROM wikifact-stand-in:debian
RUN groupadd --system --gid 999 redis \
 && useradd --system --uid 999 --gid redis redis \
 && install -d -o redis -g redis /data
COPY prefix /usr/local
COPY docker-entrypoint.sh /usr/local/bin/
WORKDIR /data
EXPOSE 6379
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["redis-server"]
