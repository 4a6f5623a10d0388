from http.client import HTTPConnection

from noteserver import serve

with serve({"shopping list": "eggs"}) as port:
    client = HTTPConnection("localhost", port)
    client.request("GET", "/notes/shopping%20list")
    response = client.getresponse()
    print("HTTP/1.1", response.status, response.reason)
    print(response.read().decode())
