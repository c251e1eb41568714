export class ApiProblem extends Error {
  constructor(status, code) {
    super(code);
    this.status = status;
  }
}
